#!/usr/bin/env python
from visearch_site.cli import main

if __name__ == "__main__":
    main()
