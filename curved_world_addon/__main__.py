"""`python -m curved_world_addon` is the command line."""

from .cli import main

raise SystemExit(main())
