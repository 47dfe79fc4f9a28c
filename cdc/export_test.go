package cdc

const Format = format

var (
	AppendChecksum = appendChecksum
	RecordContent  = recordContent
)
