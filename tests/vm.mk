# Scenarios on real kernels, in emulated machines. `make test-vm VM='apparmor systemd'` runs only those.
VM ?= $(basename $(notdir $(wildcard tests/vm/scenarios/*.bash)))
VM_SCENARIOS = $(foreach name,$(VM),$(or $(wildcard $(name).bash),tests/vm/scenarios/$(name).bash))
VM_KERNELS = $(sort $(foreach file,$(VM_SCENARIOS),$(or $(shell sed -n 's/^. kernel: //p' $(file)),6.12)))

.PHONY: test-vm deps-vm

deps-vm:
	tests/support/install-packages tests/packages/vm/*.txt

$(BUILD)/vm/modules-%/nvidia.ko: $(wildcard tests/vm/modules/*)
	@tests/field/fetch $(FIELD) driver-535 vm-compiler vm-linux-$*
	$(call show,CC)FIELD=$(FIELD) tests/vm/modules/build $* $(@D)

test-vm: $(BUILD)/stage $(BUILD)/sim/image $(BUILD)/sim/libnvidia-ml.so.1 $(VM_KERNELS:%=$(BUILD)/vm/modules-%/nvidia.ko)
	tests/field/fetch $(FIELD) vm-disk-x86_64
	@JOBS=$(or $(JOBS),2) $(TALLY) $(foreach file,$(VM_SCENARIOS),'FIELD=$(FIELD) $(PLAIN) tests/vm/run $(file)')
