from teamrun.cli.main import main

main()
