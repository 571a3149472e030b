# The man pages are made from what `--help` and the manual say, so that they cannot disagree.
man_MANS = man/ziptail.1 man/ziptail.yaml.5
EXTRA_DIST += man/ziptail.1.in man/commands.sh man/configuration.awk
CLEANFILES += $(man_MANS) man/commands.1

man/ziptail.1: man/ziptail.1.in man/commands.sh ziptail$(EXEEXT)
	@$(MKDIR_P) man
	$(AM_V_at)$(SHELL) $(srcdir)/man/commands.sh ./ziptail$(EXEEXT) >man/commands.1
	$(AM_V_GEN)sed -e '/^.COMMANDS.$$/{r man/commands.1' -e 'd;}' $(srcdir)/man/ziptail.1.in >$@

man/ziptail.yaml.5: docs/configuration.md man/configuration.awk
	@$(MKDIR_P) man
	$(AM_V_GEN)$(AWK) -f $(srcdir)/man/configuration.awk $(srcdir)/docs/configuration.md >$@
