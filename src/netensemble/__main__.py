from netensemble.ensemble.cli.app import main

main()
