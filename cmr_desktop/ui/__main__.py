from cmr_desktop.ui.main import main

raise SystemExit(main())
