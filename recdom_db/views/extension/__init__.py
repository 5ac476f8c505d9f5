"""What goes to extension staff and to farmers: the brief, and a sheet for each site. They use no statistical terms."""
