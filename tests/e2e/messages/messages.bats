# Prints every finding from a real case, and compares the text with expected.txt. `make messages` rewrites that file.

load ../../support/common
load ../../support/engines
load ../../support/inspect
load ../../support/names
load ../../support/node
load printing
load host
load request
load image
load engines

setup() {
    require_isolation
}

teardown() {
    true # each scene ends its own host
}

@test "each message reads as expected.txt has it" {
    {
        cat "$BATS_TEST_DIRNAME/heading.txt"
        for name in "${SCENES[@]}"; do
            scene "$name"
        done
    } >"$BATS_TEST_TMPDIR/printed"
    assert_equal "$(grep -B 1 'NOT PRINTED' "$BATS_TEST_TMPDIR/printed")" ""
    normalise <"$BATS_TEST_TMPDIR/printed" >"$BUILD/messages.txt"
    diff -u "$BATS_TEST_DIRNAME/expected.txt" "$BUILD/messages.txt" ||
        fail "the messages have changed; if that is meant, run \`make messages\`"
}
