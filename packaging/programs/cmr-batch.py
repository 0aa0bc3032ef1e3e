import sys

from cmr_desktop.batch.main import main

sys.exit(main())
