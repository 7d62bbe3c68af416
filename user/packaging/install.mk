# SPDX-License-Identifier: GPL-2.0-only
# Installing and packaging; docs/installing.md explains the targets.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib

bindir = $(DESTDIR)$(PREFIX)/bin
libdir = $(DESTDIR)$(LIBDIR)
includedir = $(DESTDIR)$(PREFIX)/include
mandir = $(DESTDIR)$(PREFIX)/share/man
completiondir = $(DESTDIR)$(PREFIX)/share/bash-completion/completions
pythondir = $(DESTDIR)$(PREFIX)/lib/python3/dist-packages
# DKMS looks nowhere else, whatever the prefix.
dkmsdir = $(DESTDIR)/usr/src/tidemark-$(VERSION)

.PHONY: install install-command install-lib install-dev install-python install-dkms
.PHONY: uninstall deb
install: install-command install-lib install-dev

install-command: $(O)/tidemark
	@user/man/generate $(VERSION) "$(mandir)"
	install -D -m 755 $< "$(bindir)/tidemark"
	install -D -m 644 user/completion/tidemark "$(completiondir)/tidemark"

install-lib: $(O)/$(SONAME)
	install -D -m 644 $< "$(libdir)/$(SONAME)"

install-dev:
	install -D -m 644 user/include/tidemark.h "$(includedir)/tidemark.h"
	sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' \
		user/packaging/pkg-config.in | \
		install -D -m 644 /dev/stdin "$(libdir)/pkgconfig/tidemark.pc"
	ln -sf $(SONAME) "$(libdir)/libtidemark.so"

# This is for the Debian package, which uses the system's libtidemark. Others use pip.
install-python: python
	install -d "$(pythondir)"
	cp -rT $(O)/python "$(pythondir)"
	$(RM) -r "$(pythondir)"/tidemark/$(SONAME) "$(pythondir)"/tidemark/__pycache__ \
		"$(pythondir)"/__pycache__

install-dkms:
	install -D -m 644 -t "$(dkmsdir)" Kbuild dkms.conf
	install -D -m 644 -t "$(dkmsdir)/kmod" kmod/*.[ch]
	install -D -m 644 -t "$(dkmsdir)/uapi" uapi/*.h

uninstall:
	$(RM) "$(bindir)/tidemark" "$(completiondir)/tidemark"
	$(RM) "$(mandir)"/man1/tidemark.1 "$(mandir)"/man[157]/tidemark-*.[157]
	$(RM) "$(libdir)"/libtidemark.so "$(libdir)/$(SONAME)"
	$(RM) "$(includedir)/tidemark.h" "$(libdir)/pkgconfig/tidemark.pc"

stage = $(MAKE) -s install-$(1) DESTDIR=$(abspath $(O))/deb/$(2) PREFIX=/usr \
	LIBDIR=/usr/lib/$(shell $(CC) -print-multiarch)

deb: all python
	@$(RM) -r $(O)/deb
	+@$(call stage,command,tidemark)
	+@$(call stage,lib,libtidemark0)
	+@$(call stage,dev,libtidemark-dev)
	+@$(call stage,python,python3-tidemark)
	+@$(call stage,dkms,tidemark-dkms)
	@user/packaging/make-deb $(VERSION) $(O)/deb
