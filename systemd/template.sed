# Turns ziptail.service into ziptail@.service, which has an instance for each primary.
s|^Description=ziptail|& for %i|
s|/etc/ziptail/ziptail\.yaml|/etc/ziptail/%i.yaml|
s|password:/etc/ziptail/password|%i.password:/etc/ziptail/%i.password|
s|^StateDirectory=ziptail|&-%i|
