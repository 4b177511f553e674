# Scenarios on real kernels, in emulated machines. `make test-vm VM='apparmor systemd'` runs only those.
VM ?= $(basename $(notdir $(wildcard tests/vm/scenarios/*.bash)))
VM_SCENARIOS = $(foreach name,$(VM),$(or $(wildcard $(name).bash),tests/vm/scenarios/$(name).bash))
VM_KERNELS = $(sort $(foreach file,$(VM_SCENARIOS),$(or $(shell sed -n 's/^. kernel: //p' $(file)),6.12)))

.PHONY: test-vm deps-vm vm-arm64

deps-vm:
	tests/support/install-packages tests/packages/vm/*.txt

$(BUILD)/vm/modules-%/nvidia.ko: $(wildcard tests/vm/modules/*)
	@tests/field/fetch $(FIELD) driver-535 vm-compiler vm-linux-$*
	$(call show,CC)FIELD=$(FIELD) tests/vm/modules/build $* $(@D)

$(BUILD)/vm/gpu-hook.deb: $(PROGRAMS:%=$(BUILD)/%) $(shell find config -type f)
	@mkdir -p $(@D)
	$(call show,GEN)$(MAKE) deb >$@.log 2>&1 || { tail -n 30 $@.log; false; }
	@cp $(BUILD)/gpu-hook_$(VERSION)_*.deb $@

ARM64 := $(FIELD)/arm64-libraries
ARM64_LIBRARIES := $(ARM64)/usr/lib/aarch64-linux-gnu $(ARM64)/lib/aarch64-linux-gnu
vm-arm64: $(BUILD)/gpu-hook
	tests/field/fetch $(FIELD) arm64-libraries vm-disk-aarch64
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/vm/arm64 CC=aarch64-linux-gnu-gcc \
		CPPFLAGS='-I$(ARM64)/usr/include -I$(ARM64)/usr/include/aarch64-linux-gnu' \
		LDFLAGS='$(foreach folder,$(ARM64_LIBRARIES),-L$(folder) -Xlinker -rpath-link=$(folder))' \
		NATIVE=$(BUILD)/gpu-hook $(BUILD)/vm/arm64/stage $(BUILD)/vm/arm64/sim/libnvidia-ml.so.1
	@mkdir -p $(BUILD)/vm/arm64/sim/image/usr/bin
	@aarch64-linux-gnu-gcc -D_GNU_SOURCE -o $(BUILD)/vm/arm64/sim/image/usr/bin/probe tests/sim/probe.c

test-vm: $(if $(filter arm64,$(VM_KERNELS)),vm-arm64) $(if $(filter systemd,$(VM)),$(BUILD)/vm/gpu-hook.deb)
test-vm: $(BUILD)/stage $(BUILD)/sim/image $(BUILD)/sim/libnvidia-ml.so.1 $(VM_KERNELS:%=$(BUILD)/vm/modules-%/nvidia.ko)
	tests/field/fetch $(FIELD) vm-disk-x86_64
	@JOBS=$(or $(JOBS),2) $(TALLY) $(foreach file,$(VM_SCENARIOS),'FIELD=$(FIELD) $(PLAIN) tests/vm/run $(file)')
