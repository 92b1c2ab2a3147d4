"""Results for people: tables, figures and the report. Users' names stay text in all of them."""
