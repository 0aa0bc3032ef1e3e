from cmr_desktop.batch.main import main

raise SystemExit(main())
