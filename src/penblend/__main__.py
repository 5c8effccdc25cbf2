from penblend.cli.main import main

main()
