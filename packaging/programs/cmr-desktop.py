import sys

from cmr_desktop.ui.main import main

sys.exit(main())
