"""The recurrent networks of Bastas and Vouros, which score below XGBoost."""
