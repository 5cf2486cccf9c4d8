# After `cargo xtask dist`. Put the name under which you pushed dist/image.tar in newName.
resources: [base, ../dist/plugins]
images:
  - {name: localhost/capw, newName: localhost/capw}
