# Rewrites the expected text of tests/e2e/messages. It stays as it is when a case did not print its finding.
.PHONY: messages
messages: sim engines
	@rm -f $(BUILD)/messages.txt
	@$(ISOLATED) bats tests/e2e/messages/messages.bats >$(BUILD)/messages.log || test -e $(BUILD)/messages.txt || \
		{ cat $(BUILD)/messages.log; false; }
	cp $(BUILD)/messages.txt tests/e2e/messages/expected.txt
