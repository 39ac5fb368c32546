"""Those who can take a seat, and the driver that lets seats take turns."""
