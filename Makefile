# `sudo make deps demo` and `sudo make deps test` do everything on a fresh Debian or Ubuntu machine.
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

# Each program is linked only with those that it calls, so a start loads none of the last three.
PACKAGES := jansson libcap libelf libzstd zlib libarchive libcrypto yaml-0.1
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wno-format-nonliteral -Wundef -Wvla \
	-Wwrite-strings -Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers
HARDENING := -fPIE -fstack-protector-strong -fstack-clash-protection -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
# Expanded late, so that `deps` can install pkg-config first.
PROJECT_CFLAGS = -std=gnu11 -D_GNU_SOURCE -Ihook -Ilibmount -isystem $(BUILD)/generated $(WARNINGS) \
	$(shell $(PKG_CONFIG) --cflags $(PACKAGES))
PROJECT_LDFLAGS := -pie -Wl,-z,relro,-z,now,-z,noexecstack,--as-needed
# Linked dynamically: a static link saves 4% of a start, but would miss the libraries' security updates.
PROJECT_LIBS = $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -ldl

# A recipe prints one short line a file; V=1 prints its commands instead.
SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
show = $(if $(filter 1,$(V)),,@$(if $(SILENT),,printf '  %-4s%s\n' $(1) $(patsubst $(BUILD)/%,%,$@);))

NRI_SOURCES := $(wildcard hook/nri/*.c)
FILTER_SOURCES := $(wildcard hook/filters/*.c)
HOOK_SOURCES := $(filter-out $(NRI_SOURCES) $(FILTER_SOURCES),$(sort $(shell find hook -name "*.c")))
GRAFT_SOURCES := $(wildcard libmount/*.c)
SOURCES := $(HOOK_SOURCES) $(NRI_SOURCES) $(FILTER_SOURCES) $(GRAFT_SOURCES)
HOOK_OBJECTS := $(HOOK_SOURCES:%.c=$(BUILD)/obj/%.o)
GRAFT_OBJECTS := $(GRAFT_SOURCES:%.c=$(BUILD)/obj/%.o)

.PHONY: all clean deps
all: $(BUILD)/gpu-hook

# A program is its commands, and what they call in the archives.
START_COMMANDS := $(filter $(BUILD)/obj/hook/root/cli/%,$(HOOK_OBJECTS))
TOOL_COMMANDS := $(filter $(BUILD)/obj/hook/tools/cli/%,$(HOOK_OBJECTS))
$(BUILD)/gpu-hook: $(START_COMMANDS) | $(BUILD)/gpu-hook-tools
$(BUILD)/gpu-hook-tools: $(filter-out %/main.o,$(START_COMMANDS)) $(TOOL_COMMANDS)
$(BUILD)/gpu-hook $(BUILD)/gpu-hook-tools: $(BUILD)/libhook.a $(BUILD)/libgraft.a
	$(call show,LD)$(CC) $(CFLAGS) $(PROJECT_LDFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(PROJECT_LIBS)

$(BUILD)/libhook.a: $(filter-out %/cli/main.o,$(HOOK_OBJECTS))
	$(call show,AR)$(RM) $@ && $(AR) qcs $@ $^

$(BUILD)/libgraft.a: $(GRAFT_OBJECTS)
	$(call show,AR)$(RM) $@ && $(AR) rcs $@ $^

# With `make -j deps test`, nothing may compile before the packages are in.
$(BUILD)/obj/%.o: %.c | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(call show,CC)$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(HARDENING) $(CFLAGS) -MMD -MP -MT '$$(BUILD)/obj/$*.o' -c -o $@ $<

deps:
	tests/support/install-packages tests/packages/*.txt

clean:
	$(RM) -r $(BUILD)

include $(wildcard config/*.mk tests/*.mk)
-include $(shell find $(BUILD)/obj -name "*.d" 2>/dev/null)
