# The rules of docs/internals/architecture.md, and the list of the functions that a start reaches as root.
.PHONY: layers root-functions layer-objects objects

layers: layer-objects
	tests/lint/layers $(BUILD)/layers/obj

root-functions: layer-objects
	tests/lint/root-functions $(BUILD)/layers/obj >$(BUILD)/layers/root-functions.txt
	cp $(BUILD)/layers/root-functions.txt tests/lint/

# In these objects each function is still whole, and can be dropped when nothing calls it.
layer-objects:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/layers CFLAGS='-O0 -g -ffunction-sections -fdata-sections' HARDENING= objects

objects: $(HOOK_OBJECTS) $(NRI_OBJECTS) $(GRAFT_OBJECTS)
