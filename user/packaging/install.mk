# SPDX-License-Identifier: GPL-2.0-only
# Installing and packaging; docs/installing.md explains the targets.

PREFIX ?= /usr/local

bindir = $(DESTDIR)$(PREFIX)/bin
mandir = $(DESTDIR)$(PREFIX)/share/man
completiondir = $(DESTDIR)$(PREFIX)/share/bash-completion/completions
# DKMS looks nowhere else, whatever the prefix.
dkmsdir = $(DESTDIR)/usr/src/tidemark-$(VERSION)

.PHONY: install install-dkms uninstall deb
install: $(O)/tidemark
	@user/man/generate $(VERSION) "$(mandir)"
	install -D -m 755 $< "$(bindir)/tidemark"
	install -D -m 644 user/completion/tidemark "$(completiondir)/tidemark"

install-dkms:
	install -D -m 644 -t "$(dkmsdir)" Kbuild dkms.conf
	install -D -m 644 -t "$(dkmsdir)/kmod" kmod/*.[ch]
	install -D -m 644 -t "$(dkmsdir)/uapi" uapi/*.h

uninstall:
	$(RM) "$(bindir)/tidemark" "$(completiondir)/tidemark"
	$(RM) "$(mandir)"/man1/tidemark.1 "$(mandir)"/man[157]/tidemark-*.[157]

deb: $(O)/tidemark
	@$(RM) -r $(O)/deb
	@$(MAKE) -s install PREFIX=/usr DESTDIR=$(abspath $(O))/deb/tidemark
	@$(MAKE) -s install-dkms DESTDIR=$(abspath $(O))/deb/tidemark-dkms
	@user/packaging/make-deb $(VERSION) $(O)/deb
