# Settings for tarn.service. Each flag in "tarn serve --help" is a key here.
# After a change, run "systemctl restart tarn".

# On loopback, sign-in is off: any user of this machine can change the catalog.
# Another address turns it on, and so does "auth: on". The admin's secret is
# then written to /var/lib/tarn/admin-secret.
listen: 127.0.0.1:8181

data: /var/lib/tarn

# Members of the group tarn can read and write tables' files here. For another
# directory, also add it to ReadWritePaths with "systemctl edit tarn".
warehouse: /var/lib/tarn-warehouse
