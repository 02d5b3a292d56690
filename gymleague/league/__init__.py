"""Who plays whom: PFSP, roles and the league manager."""
