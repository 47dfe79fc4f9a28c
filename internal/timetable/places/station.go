package places

// StationIndex is a station's position in Timetable.Stations. It differs between versions.
type StationIndex int32

// Station is a GTFS stop or parent station. It is part of the stored form.
type Station struct {
	ID           string        `json:"id"`
	Code         string        `json:"code,omitempty"`
	Name         string        `json:"name"`
	Parent       StationIndex  `json:"parent"` // -1 for none
	Zone         string        `json:"zone"`
	Lat          float64       `json:"lat,omitempty"` // both are 0 when the feed gives no position
	Lon          float64       `json:"lon,omitempty"`
	Translations []Translation `json:"translations,omitempty"`
}

// Translation is a station's name in another language or script.
type Translation struct {
	Language string `json:"language"`
	Name     string `json:"name"`
}

// NoStation is the StationIndex of no station.
const NoStation StationIndex = -1
