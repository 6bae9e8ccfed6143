"""Running a site: accounts, serving, backups and checks."""
