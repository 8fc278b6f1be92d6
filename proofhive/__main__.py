from proofhive.cli import main

main()
