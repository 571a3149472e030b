systemdunitdir = $(prefix)/lib/systemd/system
sysusersdir = $(prefix)/lib/sysusers.d
dist_systemdunit_DATA = systemd/ziptail.service
systemdunit_DATA = systemd/ziptail@.service
dist_sysusers_DATA = systemd/ziptail.conf
EXTRA_DIST += systemd/template.sed
CLEANFILES += systemd/ziptail@.service

# Made from the plain unit, so that the two have one sandbox.
systemd/ziptail@.service: systemd/ziptail.service systemd/template.sed
	@$(MKDIR_P) systemd
	$(AM_V_GEN)sed -f $(srcdir)/systemd/template.sed $(srcdir)/systemd/ziptail.service >$@
