from runtally.cli.main import main

main()
