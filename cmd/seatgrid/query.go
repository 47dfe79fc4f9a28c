package main

type queryCommand struct{}
