# What lies between an image's settings and its program: profiles, other users, hooks, and files that are missing.
# shellcheck disable=SC2016  # the image's shells expand these

load ../../support/quick
load ../../support/inspect

setup() {
    quick_begin standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0 PATH=/srv/tools:/usr/bin HOME=/root
    cuda_file "$ROOTFS/srv/tools/solve" sm_86
    text_file /usr/bin/bash "GNU bash"
    image_file /etc/passwd root:x:0:0:root:/root:/bin/bash app:x:1000:1000::/home/app:/bin/bash
    image_file /etc/profile 'if [ "$(id -u)" -eq 0 ]; then PATH=/usr/sbin:/usr/bin; else PATH=/usr/bin:/srv/tools; fi' \
        'export PATH' 'if [ -d /etc/profile.d ]; then' \
        "for i in \$(run-parts --list --regex '^[a-zA-Z0-9_][a-zA-Z0-9._-]*\\.sh\$' /etc/profile.d); do . \$i; done" "fi"
}

@test "a login shell has the PATH that the profiles give its user" {
    assert_verdict runs --command "bash -c solve"
    assert_verdict runs --command "bash --noprofile -lc solve"
    runs bash -lc 'cd /srv && exec solve'
    assert_verdict "cannot run: command-missing"
    assert_says "use the full path /srv/tools/solve"
    configure '.process.user.uid = 1000'
    assert_verdict runs
    configure '.process.user.uid = 0'
    image_file /etc/profile.d/tools.sh 'alias ll="ls -l"' 'PATH=/srv/tools:$PATH'
    assert_verdict runs
    image_file /root/.bash_login 'eval "$(pyenv init -)"'
    assert_verdict unknown
}

@test "BASH_ENV and an interactive shell's rc file are read" {
    image_file /root/.bashrc 'PATH=/usr/bin'
    assert_verdict "cannot run: command-missing" --command "bash -ic solve"
    assert_verdict runs --command "bash --norc -ic solve"
    assert_verdict "cannot run: command-missing" --command "bash -c solve" --env 'BASH_ENV=$HOME/.bashrc'
    image_file /root/.bashrc 'alias solve=true'
    assert_verdict unknown --command "bash -ic solve"
}

@test "the lines that conda init writes bring its base environment back" {
    cuda_file "$ROOTFS/opt/conda/bin/simulate" sm_86
    mkdir "$ROOTFS/opt/conda/conda-meta"
    text_file /opt/conda/bin/conda "from conda.cli"
    image_file /root/.profile "setup=\"\$('/opt/conda/bin/conda' 'shell.bash' 'hook' 2> /dev/null)\"" \
        'if [ $? -eq 0 ]; then eval "$setup"; else . /absent.sh; fi'
    assert_verdict runs --command "bash -lc simulate"
    echo '{"env_vars": {"CUDA_VISIBLE_DEVICES": ""}}' >"$ROOTFS/opt/conda/conda-meta/state"
    [[ $(verdict --command "bash -lc simulate") != runs* ]]
}

@test "su and sudo do not keep the image's PATH" {
    rm -f "$ROOTFS/usr/bin/su"
    text_file /usr/bin/su util-linux
    text_file /usr/bin/sudo util-linux
    assert_verdict "cannot run: command-missing" --command "su - -c solve"
    assert_verdict runs --command "su - app -c solve"
    assert_verdict "cannot run: command-missing" --command "sudo -i solve"
    assert_verdict runs --command "sudo -iu app solve"
    assert_verdict unknown --command "sudo solve"
    assert_verdict runs --command "sudo /srv/tools/solve"
}

@test "a loop over conda's activation scripts is followed as conda's own is" {
    image_file /opt/conda/etc/conda/activate.d/gcc.sh 'for name in CC CXX; do eval "old=\$$name"; done' 'PATH=/srv/tools:$PATH'
    image_file /opt/conda/conda-meta/gcc-1.0-h0_0.json '{"files": ["etc/conda/activate.d/gcc.sh"]}'
    assert_verdict runs --env PATH=/usr/bin \
        --command "bash -c 'for hook in /opt/conda/etc/conda/activate.d/*.sh; do . \"\$hook\"; done; solve'"
}

@test "a missing file cannot run only if the command is sure to fail with it" {
    local script
    for script in absent '/srv/absent' 'set -e; absent; solve' 'absent && solve' '. /srv/absent.sh || exit 1; solve' \
        'sh /srv/absent.sh'; do
        runs bash -c "$script"
        assert_equal "$script: $(verdict)" "$script: cannot run: command-missing"
    done
    for script in 'absent; solve' 'set -e; absent || true; solve' 'set -e; if absent; then solve; fi' 'absent | solve' \
        'set -e; set +e; absent; solve' 'cp /a /srv/absent; /srv/absent' 'echo >/srv/absent; sh /srv/absent' \
        'solve; absent' 'set -e; ! absent; solve' 'history' '/data/absent' '/tmp/absent'; do
        runs bash -c "$script"
        assert_equal "$script: $(verdict)" "$script: unknown"
    done
    runs /srv/absent
    volume "$WORK" /srv
    assert_verdict unknown
}

@test "a script that is started from the wrong folder is told where its file is" {
    image_file /app/path.sh 'export A=1'
    image_script /app/train.sh '#!/bin/bash' '. ./path.sh || exit 1' solve
    runs /app/train.sh
    configure '.process.cwd = "/tmp"'
    assert_verdict "cannot run: command-missing"
    assert_says "use the full path /app/path.sh"
    configure '.process.cwd = "/app"'
    assert_verdict runs
}

# The machine's own shell says which of the scripts fail. Each ends in a program that would run.
assert_agrees_with() {
    local script truth
    install -D "$(command -v "$1")" "$ROOTFS/usr/bin/$1"
    ln -sf "$1" "$ROOTFS/usr/bin/sh"
    ln -sf "$(command -v "$1")" "$WORK/sh"
    rm -f "$ROOTFS"/{,usr/}bin/'[[' # BusyBox's link
    image_file /srv/empty :
    for script in '. /srv/empty' 'source /srv/empty' '[[ a = a ]]' 'a=(1 2)' 'if false; then a=(1); fi' 'set -o pipefail' \
        'function f { :; }' ': <<<a' 'shopt -s nullglob' 'declare a=1' 'x=a; : ${x//a/b}' 'x=a; : ${x:0:1}' ': ${x[0]}' \
        'x=a; : ${x:-b} ${x%a} ${#x}' '[ a == a ]' 'trap : SIGTERM' 'if [ -n "$BASH" ]; then shopt -s nullglob; fi' \
        'declare() { :; }; declare a' 'read -r a </srv/empty' 'read -rn 1 a </srv/empty'; do
        truth="cannot run: script-needs-bash"
        if "$WORK/sh" -ec "${script//\/srv/$ROOTFS/srv}" 2>/dev/null; then truth=runs; fi
        runs /usr/bin/sh -ec "$script"$'\nsolve'
        assert_equal "$script: $(verdict)" "$script: $truth"
    done
}

# The shell's own libraries.
add_libc() {
    local file
    for file in $(ldd "$(command -v dash)" | grep -o '/[^ ]*'); do install -D "$file" "$ROOTFS$file"; done
}

@test "bash's own constructs cannot run where dash stops at them" {
    add_libc
    assert_agrees_with dash
    local script
    for script in 'source /srv/empty; solve' 'solve &>/dev/null' 'if [[ a = a ]]; then solve; fi' \
        '(set -o errtrace) && set -o errtrace; solve' ': ${x[0]} | :; solve'; do
        runs /usr/bin/sh -c "$script"
        assert_equal "$script: $(verdict)" "$script: unknown"
    done
    runs /usr/bin/sh -c $'exec solve\na=(1)'
    assert_verdict runs
}

@test "BusyBox's ash has some of bash's constructs" {
    add_libc
    assert_agrees_with busybox
}

@test "a sourced name is looked for on PATH before the working folder" {
    image_file /usr/bin/enter.sh 'PROGRAM=solve'
    image_file /enter.sh 'PROGRAM=absent'
    configure '.process.cwd = "/"'
    runs bash -c 'source enter.sh; $PROGRAM'
    assert_verdict runs
}

@test "a program that is not executable, or lacks its interpreter, cannot run if the command ends there" {
    image_file /srv/tools/start '#!/usr/bin/bash' solve
    runs /srv/tools/start
    assert_verdict "cannot run: command-not-executable"
    assert_says "chmod +x /srv/tools/start"
    assert_verdict "cannot run: command-not-executable" --command start
    assert_verdict runs --command "bash /srv/tools/start"
    runs bash -c 'start; solve'
    assert_verdict unknown
    assert_says "/srv/tools/start, which is not executable"
    image_script /srv/tools/moved '#!/gone/python'
    assert_verdict "cannot run: interpreter-missing" --command "bash -ec 'moved; solve'"
}

@test "variables that pixi's manifest or Pipenv's .env may set leave the verdict open" {
    text_file /usr/bin/pixi PIXI_PROJECT_MANIFEST
    text_file /usr/bin/pipenv "from pipenv"
    mkdir -p "$ROOTFS"/app/{.pixi/envs/default,.venv}/bin
    configure '.process.cwd = "/app"'
    assert_verdict runs --command "pixi run solve"
    assert_verdict runs --command "pipenv run solve"
    image_file /app/pixi.toml '[activation.env]' 'LD_LIBRARY_PATH = "/stubs"'
    image_file /app/.env LD_LIBRARY_PATH=/stubs
    assert_verdict unknown --command "pixi run solve"
    assert_verdict unknown --command "pipenv run solve"
}

@test "a script stops at a variable that must be set" {
    image_script /srv/run '#!/usr/bin/bash' 'set -eu' 'export LD_LIBRARY_PATH=/srv:$LD_LIBRARY_PATH' 'exec solve'
    assert_verdict "cannot run: command-missing" --command /srv/run
    assert_verdict runs --command /srv/run --env LD_LIBRARY_PATH=/usr/lib
    assert_verdict runs --command "bash -uc 'solve \${SIZE:-} \$RANDOM \"\$@\"'"
    assert_verdict "cannot run: command-missing" --command "bash -c 'solve \${SIZE:?}'"
}

@test "a script that cannot go on without a folder is open while the folder is absent" {
    assert_verdict unknown --command "bash -c 'cd /data && solve'"
    assert_verdict runs --command "bash -c 'cd /srv && solve'"
}

@test "settings with Windows line endings spoil the name of a program" {
    image_file /srv/.env $'TOOLS=/srv/tools\r'
    runs bash -c '. /srv/.env; exec "$TOOLS/solve"'
    assert_verdict "cannot run: script-crlf"
    assert_verdict unknown --command "bash -c '. /srv/.env; exec solve'"
}

@test "a loop over plain words is sure to run" {
    assert_verdict "cannot run: command-missing" --command "bash -ec 'for tool in absent solve; do \$tool; done'"
    assert_verdict runs --command "bash -ec 'for size in {1..3}; do solve \$size; done'"
}

@test "Python fails without the script that it is given" {
    python_add /usr
    assert_verdict "cannot run: command-missing" --command "python -u /srv/main.py"
    assert_verdict unknown --command "python /volume/main.py"
}
