"""`python -m geotoon`, the same as the `geotoon` command."""

from .cli.main import main

raise SystemExit(main())
