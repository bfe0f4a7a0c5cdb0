"""What the venue editor asks of the server: uploads, checks of a draft, camera pictures, teaching and trial crowds."""
