"""`python -m ludix`, which is also what `torchrun -m ludix` runs."""

from ludix.cli import main

raise SystemExit(main())
