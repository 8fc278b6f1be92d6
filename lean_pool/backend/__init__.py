"""What a back end is: a screen and a gate. Code outside the two back ends knows only this."""
