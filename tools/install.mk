# `make install`, `make uninstall` and `make deb`.
#
# The command looks for the runtime beside itself, so both are in lib/weft, and bin has a link.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*WEFT_VERSION "\(.*\)"/\1/p' tools/driver/help.h)
INSTALLED = $(DESTDIR)$(PREFIX)
PACKAGE = $(BUILD)/package
PACKAGE_ARCHITECTURE = $(shell dpkg --print-architecture)

.PHONY: install uninstall deb

install: all
	install -D -s $(BUILD)/weft "$(INSTALLED)/lib/weft/weft"
	for file in $(BESIDE_COMMAND:$(BUILD)/%=%); do \
	    install -D -m 644 $(BUILD)/$$file "$(INSTALLED)/lib/weft/$$file" || exit; done
	install -d "$(INSTALLED)/bin" "$(INSTALLED)/lib/pkgconfig"
	ln -sf ../lib/weft/weft "$(INSTALLED)/bin/weft"
	install -m 644 $(BUILD)/libweft.a "$(INSTALLED)/lib/libweft.a"
	@for header in $(PUBLIC_HEADERS); do \
	    install -D -m 644 $$header "$(INSTALLED)/include/weft/$$header" || exit; done
	{ echo "prefix=$(PREFIX)"; sed 's/@VERSION@/$(VERSION)/' tools/install/weft.pc; } \
	    > "$(INSTALLED)/lib/pkgconfig/weft.pc"
	install -D -m 644 tools/install/weft.1 "$(INSTALLED)/share/man/man1/weft.1"
	install -D -m 644 tools/install/weft.bash "$(INSTALLED)/share/bash-completion/completions/weft"

uninstall:
	cd "$(INSTALLED)" && rm -rf lib/weft include/weft && rm -f bin/weft lib/libweft.a \
	    lib/pkgconfig/weft.pc share/man/man1/weft.1 share/bash-completion/completions/weft

deb:
	rm -rf $(PACKAGE)
	+umask 022 && $(MAKE) --no-print-directory install DESTDIR=$(PACKAGE) PREFIX=/usr
	gzip -9n $(PACKAGE)/usr/share/man/man1/weft.1
	install -d -m 755 $(PACKAGE)/DEBIAN
	sed 's/@VERSION@/$(VERSION)/; s/@ARCHITECTURE@/$(PACKAGE_ARCHITECTURE)/' tools/install/control \
	    > $(PACKAGE)/DEBIAN/control
	dpkg-deb --root-owner-group -Zgzip --build $(PACKAGE) $(BUILD)
