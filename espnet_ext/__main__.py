from espnet_ext.cli import main

main()
