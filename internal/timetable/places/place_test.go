package places_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
)

func placesTimetable(t *testing.T) *timetable.Timetable {
	return feedtest.SmallFeed.With("stops.txt", `stop_id,stop_code,stop_name,parent_station
A,AAA,北京南,
B,BBB,长沙,
C,CCC,Zürich Hbf,Z
C2,,Zürich Hbf,Z
Z,,Zürich HB,
D,DDD,北京,
AAA,,苏州,
b,,宿州,
Lyon,,Lyon Part-Dieu,
L,,乐清,
`).With("translations.txt", `table_name,field_name,language,translation,record_id,field_value
stops,stop_name,zh-Latn,beijing,D,
stops,stop_name,en,Beijing South,,北京南
stops,stop_name,zh-Latn,Yue Qing,L,
`).Build(t, feedtest.SmallPlan+"cities: {北京: [A, 北京], Lyon: [Lyon]}")
}

func TestPlaceOrderAndSpellings(t *testing.T) {
	tt := placesTimetable(t)
	for text, id := range map[string]string{
		"北京": "北京", " BeiJing ": "北京", "ddd": "D", "ＤＤＤ": "D", "aaa": "AAA", "b": "b", "B": "B", "beijing  south": "A",
		"zurich hbf": "Z", "changsha": "B", "lyon": "Lyon", "lyon part-dieu": "stop:Lyon",
	} {
		assert.Equal(t, id, feedtest.Place(t, tt, text).ID, text)
	}
	assert.Len(t, feedtest.Place(t, tt, "Z").Stations, 3)
	assert.Zero(t, testing.AllocsPerRun(10, func() { _, _ = tt.Place("beijing") }))
}

func TestPlaceErrorsListCandidatesThatResolve(t *testing.T) {
	tt := placesTimetable(t)
	for _, want := range []*places.Error{
		{Text: "suzhou", Ambiguous: true, Candidates: []string{"苏州 (AAA)", "宿州 (b)"}},
		{Text: "北京南东", Ambiguous: false, Candidates: []string{"北京南 (A)"}},
		{Text: "", Ambiguous: false, Candidates: nil},
	} {
		_, err := tt.Place(want.Text)
		require.Equal(t, want, err)
		for _, candidate := range want.Candidates {
			assert.Equal(t, candidate, feedtest.Place(t, tt, candidate).Describe())
		}
	}
}

func TestSearch(t *testing.T) {
	tt := placesTimetable(t)
	for q, want := range map[string][]string{
		"bjn": {"A"}, "bj": {"北京", "D", "A"}, "北": {"北京", "A", "D"}, "cs": {"B"}, "yq": {"L"}, "ZUR": {"Z"},
		"part dieu": {"stop:Lyon"}, "lyon": {"Lyon", "stop:Lyon"}, "ddd": {"D"}, "qing": {"L"}, "x": nil, " ": nil,
	} {
		var ids []string
		for _, match := range tt.Search(q, 5) {
			ids = append(ids, match.ID)
			assert.Equal(t, match.Name, feedtest.Place(t, tt, match.ID).Name)
		}
		assert.Equal(t, want, ids, q)
	}
	assert.Equal(t, []places.Match{{ID: "A", Code: "AAA", Name: "北京南", Kind: "station", City: "北京", Pinyin: "beijingnan"}}, tt.Search("beijingn", 5))
	assert.Len(t, tt.Search("b", 2), 2)
}
