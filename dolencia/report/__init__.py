"""What ``dolencia evaluate`` finds, as records, and the page that shows them."""
