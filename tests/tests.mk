# The demo, the tests and the checks. docs/internals/testing.md says what each covers.
BUILD_DIR := $(abspath $(BUILD))
ISOLATED = env BUILD=$(BUILD_DIR) FIELD=$(FIELD) tests/support/isolate
FIELD ?= $(BUILD_DIR)/field
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
# Memory lives until exit by design (hook/base/memory.h), so leaks are not looked for.
UNIT := CMOCKA_MESSAGE_OUTPUT=TAP ASAN_OPTIONS=detect_leaks=0
# The seed of whatever draws a random sample. It is fixed, so that every run of a commit gives the same result.
FIXED_SEED = SEED=$(or $(SEED),1)
FRESH_SEED = SEED=$(or $(SEED),$(shell shuf -n 1 -i 1-32767))

UNIT_PROGRAMS = $(patsubst tests/unit/%.c,$(1)/unit/%,$(wildcard tests/unit/*_test.c))
SIM := $(addprefix $(BUILD)/sim/,libnvidia-ml.so.1 libdxcore.so libcuda.so.1 hide old-kernel set-process \
	library.o program.o image driver-535.261.03 driver-550.54.14)
# The stand-in kernel modules compile only against a kernel's headers.
TEST_SOURCES = $(shell find tests -name '*.c' ! -path 'tests/vm/modules/*')
SCRIPTS = $(shell find .ci config examples tests -type f \( -name '*.bats' -o -name '*.bash' -o -perm -u+x \))

.PHONY: demo bench test test-quick test-field test-old-kernel test-real-driver test-gpu sim units sanitized-units lint typecheck
.PRECIOUS: $(BUILD)/obj/%.o

# The tests' ordinary users must be able to read it all, whatever the umask of the build.
sim: $(BUILD)/gpu-hook $(SIM) $(BUILD)/gpu/vulkan
	@chmod -R go+rX $(BUILD)/gpu $(BUILD)/sim $(BUILD)/gpu-hook $(BUILD)/gpu-hook-tools

$(BUILD)/sim/libnvidia-ml.so.1: tests/sim/nvml.c
$(BUILD)/sim/libdxcore.so: tests/sim/dxcore.c
$(BUILD)/sim/libcuda.so.1: tests/sim/jetson_cuda.c
$(addprefix $(BUILD)/sim/,libnvidia-ml.so.1 libdxcore.so libcuda.so.1): | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(call show,CC)$(CC) $(PROJECT_CFLAGS) $(CFLAGS) -shared -fPIC -Wl,-soname,$(@F) -o $@ $^

$(addprefix $(BUILD)/sim/,hide old-kernel probe set-process): $(BUILD)/sim/%: tests/sim/%.c | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(call show,CC)$(CC) $(PROJECT_CFLAGS) $(CFLAGS) -Wl,--as-needed -o $@ $< $(PROJECT_LIBS) -lseccomp

# The tests link these hundreds of times, under many names.
$(BUILD)/sim/%.o: tests/sim/%.c | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(call show,CC)$(CC) -fPIC -c -o $@ $<

$(BUILD)/sim/image: tests/sim/make-image $(BUILD)/sim/probe
	$(call show,GEN)$< $@ "$$(command -v busybox)" $(BUILD)/sim/probe

$(BUILD)/sim/driver-%: tests/sim/make-driver | $(filter deps,$(MAKECMDGOALS))
	$(call show,GEN)$< $* $@

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/libhook.a $(BUILD)/libgraft.a
	@mkdir -p $(@D)
	$(call show,LD)$(CC) $(CFLAGS) -o $@ $^ $(PROJECT_LIBS) -lcmocka

units: $(call UNIT_PROGRAMS,$(BUILD))

sanitized-units: | $(filter deps,$(MAKECMDGOALS))
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' HARDENING= units

demo: sim
	@$(ISOLATED) examples/demo

# One suite a bats file, each in namespaces of its own: $(call SUITES,FILES,VARIABLES,WRAPPER).
SUITES = $(foreach file,$(sort $(1)),'$(2) $(ISOLATED) $(3) bats --tap $(file)')
PLAIN = env BUILD=$(BUILD_DIR) tests/support/plain-env
QUICK_SUITES = $(foreach file,$(sort $(wildcard tests/quick/*.bats tests/quick/*/*.bats)),'$(PLAIN) bats --tap $(file)')
UNIT_SUITES = $(foreach program,$(call UNIT_PROGRAMS,$(1)),'$(PLAIN) $(UNIT) $(program)')
TALLY = FIELD=$(FIELD) tests/support/tally
CORE_TESTS = $(wildcard tests/e2e/*.bats)
REAL = DRIVER_TREE=$(FIELD)/driver-535
OLD_KERNEL = $(BUILD_DIR)/sim/old-kernel

# The suites that take longest come first, so that no processor is idle at the end.
test: sim units sanitized-units
	@$(FIXED_SEED) $(TALLY) $(call SUITES,$(wildcard tests/e2e/*/*.bats)) $(call SUITES,$(CORE_TESTS)) $(QUICK_SUITES) \
		$(call UNIT_SUITES,$(BUILD)/sanitized) $(call UNIT_SUITES,$(BUILD))

test-quick: sim units
	@$(FIXED_SEED) $(TALLY) $(QUICK_SUITES) $(call UNIT_SUITES,$(BUILD))

# The end-to-end suite again, on NVIDIA's real files, with the tests that only they can pass.
REAL_DRIVER_TESTS = $(CORE_TESTS) $(wildcard tests/field/driver/*.bats)

test-real-driver: sim
	tests/field/fetch $(FIELD) debian driver-535
	@$(FIXED_SEED) $(TALLY) $(call SUITES,$(REAL_DRIVER_TESTS),$(REAL))

# Likewise, with the system calls that Linux 4.18 lacks made to fail. One pass covers both, to keep CI short.
test-old-kernel: sim
	tests/field/fetch $(FIELD) debian driver-535
	@$(FIXED_SEED) $(TALLY) $(call SUITES,$(REAL_DRIVER_TESTS) tests/e2e/safety/confinement.bats,$(REAL),$(OLD_KERNEL))

test-field: sim units
	tests/field/fetch $(FIELD) all
	@JOBS=1 $(FRESH_SEED) $(TALLY) --any-skip $(call SUITES,$(REAL_DRIVER_TESTS) $(wildcard tests/field/*.bats),$(REAL)) \
		$(call SUITES,tests/field/kubernetes.bats tests/field/device-plugin.bats,$(REAL) CONTAINERD=2) $(call UNIT_SUITES,$(BUILD))

$(BUILD)/gpu/%: tests/gpu/%.c | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(call show,CC)$(CC) -std=gnu11 $(WARNINGS) $(CFLAGS) -o $@ $< -ldl

test-gpu: $(BUILD)/gpu-hook $(BUILD)/sim/probe $(BUILD)/sim/set-process $(BUILD)/gpu/kernel $(BUILD)/gpu/vulkan
	@$(TALLY) --any-skip '$(ISOLATED) --keep-env tests/gpu/run' '$(ISOLATED) --keep-env tests/gpu/verdicts'

lint: layers $(NRI_GENERATED).h
	clang-format --dry-run -Werror $(shell find hook libmount tests -name '*.[ch]')
	shellcheck -x $(SCRIPTS)
	printf '%s\n' $(SOURCES) $(TEST_SOURCES) | xargs -P "$$(nproc)" -I{} clang-tidy --quiet {} -- $(PROJECT_CFLAGS)

typecheck: $(NRI_GENERATED).h
	gcc $(PROJECT_CFLAGS) -Werror -fsyntax-only $(SOURCES)
	clang $(PROJECT_CFLAGS) -Werror -fsyntax-only $(SOURCES)

$(BUILD)/bench/%: tests/bench/%.c | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(call show,CC)$(CC) $(PROJECT_CFLAGS) $(CFLAGS) -o $@ $<

bench: sim $(BUILD)/bench/timed $(BUILD)/bench/libraries
	tests/field/fetch $(FIELD) driver-535
	@DRIVER_TREE=$(FIELD)/driver-535 $(ISOLATED) tests/bench/run
