"""All that touches the database: loading what is to be analysed, and every change."""
