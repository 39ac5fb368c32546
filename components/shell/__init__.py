"""What every page shares: who is at the browser, the sidebar, cookies and the URL; and Home."""
