"""Samples the posterior of a mean on the GPU."""
import jax
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC, NUTS

numpyro.set_platform("cuda")


def model(observed):
    numpyro.sample("y", dist.Normal(numpyro.sample("mean", dist.Normal(0, 10)), 1), obs=observed)


mcmc = MCMC(NUTS(model), num_warmup=500, num_samples=1000)
mcmc.run(jax.random.PRNGKey(0), jax.numpy.arange(8.0))
mcmc.print_summary()
