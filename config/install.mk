# Installation and packages. docs/start/install.md has the commands.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d
ZSHDIR ?= $(DATADIR)/zsh/site-functions
# The manual pages are made from the program's own help, so a cross build names a program that runs here.
NATIVE ?= $(BUILD)/gpu-hook
VERSION := $(shell sed -n 's/.*PROGRAM_VERSION "\(.*\)"/\1/p' hook/root/cli/command.h)
PROGRAMS := gpu-hook-tools gpu-hook gpu-hook-nri
WRAPPERS := gpu-hook-runc gpu-hook-crun gpu-hook-runsc
UNITS := gpu-hook-cdi.service gpu-hook-keep.service
SOURCE_FILES := Makefile $(wildcard README.md) hook libmount config docs examples tests

.PHONY: install uninstall dist deb rpm

$(BUILD)/man/gpu-hook.1: $(NATIVE) config/make-manual config/manual.roff config/manual-examples.txt docs/reference/settings.md
	$(call show,GEN)config/make-manual $(NATIVE) $(@D)

install: $(PROGRAMS:%=$(BUILD)/%) $(BUILD)/man/gpu-hook.1
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(PROGRAMS:%=$(BUILD)/%)
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/man/man1" $(BUILD)/man/*.1
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/man/man5" $(BUILD)/man/*.5
	for name in $(WRAPPERS); do \
		ln -sf gpu-hook "$(DESTDIR)$(BINDIR)/$$name" && \
		ln -sf gpu-hook-runtime.1 "$(DESTDIR)$(DATADIR)/man/man1/$$name.1" || exit; \
	done
	ln -sf gpu-hook.1 "$(DESTDIR)$(DATADIR)/man/man1/gpu-hook-tools.1"
	ln -sf gpu-hook-setup.1 "$(DESTDIR)$(DATADIR)/man/man1/gpu-hook-nri.1"
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/gpu-hook" config/config.json config/gpu-hook.cil
	install -D -m 644 config/completions/gpu-hook.bash "$(DESTDIR)$(DATADIR)/bash-completion/completions/gpu-hook"
	install -D -m 644 config/completions/gpu-hook.zsh "$(DESTDIR)$(ZSHDIR)/_gpu-hook"
	install -D -m 644 config/gpu-hook.rules "$(DESTDIR)$(UDEVDIR)/90-gpu-hook.rules"
	install -d "$(DESTDIR)$(UNITDIR)/multi-user.target.wants"
	for unit in $(UNITS); do \
		sed 's|@BINDIR@|$(BINDIR)|' config/$$unit | install -m 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/$$unit" && \
		ln -sf ../$$unit "$(DESTDIR)$(UNITDIR)/multi-user.target.wants/" || exit; \
	done

# No engine may be left pointing at the program. A staged tree has no engines.
uninstall:
	$(if $(DESTDIR),,if grep -rqsF '$(BINDIR)/gpu-hook' /etc/gpu-hook/setup; then "$(BINDIR)/gpu-hook" setup --undo all --if-unused; fi)
	$(RM) $(foreach name,$(PROGRAMS) $(WRAPPERS),"$(DESTDIR)$(BINDIR)/$(name)") \
		"$(DESTDIR)$(DATADIR)"/man/man[15]/gpu-hook* "$(DESTDIR)$(DATADIR)/bash-completion/completions/gpu-hook" \
		"$(DESTDIR)$(ZSHDIR)/_gpu-hook" "$(DESTDIR)$(UDEVDIR)/90-gpu-hook.rules" \
		$(foreach unit,$(UNITS),"$(DESTDIR)$(UNITDIR)/$(unit)" "$(DESTDIR)$(UNITDIR)/multi-user.target.wants/$(unit)")
	$(RM) -r "$(DESTDIR)$(DATADIR)/gpu-hook" "$(DESTDIR)/var/lib/gpu-hook"

dist:
	$(RM) -r $(BUILD)/dist
	mkdir -p $(BUILD)/dist/gpu-hook-$(VERSION)
	cp -a $(SOURCE_FILES) $(BUILD)/dist/gpu-hook-$(VERSION)
	sed -i 's/@VERSION@/$(VERSION)/' $(addprefix $(BUILD)/dist/gpu-hook-$(VERSION)/config/,gpu-hook.spec debian/changelog)
	tar -C $(BUILD)/dist -czf $(BUILD)/gpu-hook-$(VERSION).tar.gz --owner=0 --group=0 gpu-hook-$(VERSION)

# Each is built in a copy of the sources, with the distribution's flags and none of this make's.
deb: dist
	$(RM) -r $(BUILD)/deb
	mkdir $(BUILD)/deb
	tar -C $(BUILD)/deb -xf $(BUILD)/gpu-hook-$(VERSION).tar.gz
	cd $(BUILD)/deb/gpu-hook-$(VERSION) && cp -r config/debian . && chmod +x debian/rules && \
		env -u MAKEFLAGS -u BUILD -u PREFIX -u DESTDIR dpkg-buildpackage --build=binary --no-sign
	mv $(BUILD)/deb/gpu-hook_*.deb $(BUILD)/

rpm: dist
	env -u MAKEFLAGS -u BUILD rpmbuild -tb $(RPMFLAGS) --define '_topdir $(abspath $(BUILD))/rpm' $(BUILD)/gpu-hook-$(VERSION).tar.gz
