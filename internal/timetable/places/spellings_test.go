package places_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
)

// named returns the small feed with stations of these names, a degree apart. Their ids are A, B, C and so on.
func named(names ...string) feedtest.Files {
	stops := "stop_id,stop_name,stop_lat,stop_lon\n"
	for i, name := range names {
		stops += fmt.Sprintf("%c,%s,%d,110\n", 'A'+i, name, 20+i)
	}
	return feedtest.SmallFeed.With("stops.txt", stops)
}

// meant returns the ids of the places that a text means: one, the candidates of an ambiguous text, or none.
func meant(t *testing.T, tt *timetable.Timetable, text string) (ids []string) {
	place, err := tt.Place(text)
	if err == nil {
		return []string{place.ID}
	}
	if refusal, ok := errors.AsType[*places.Error](err); ok && refusal.Ambiguous {
		for _, candidate := range refusal.Candidates {
			ids = append(ids, feedtest.Place(t, tt, candidate).ID)
		}
	}
	return ids
}

// assertMeanings checks each text against ids that spaces separate, and that the search finds each of those places.
func assertMeanings(t *testing.T, tt *timetable.Timetable, want map[string]string) {
	t.Helper()
	for text, ids := range want {
		assert.Equal(t, ids, strings.Join(meant(t, tt, text), " "), text)
		for id := range strings.FieldsSeq(ids) {
			assert.True(t, slices.ContainsFunc(tt.Search(text, 10), func(m places.Match) bool { return m.ID == id }), "a search for %q lacks %s", text, id)
		}
	}
}

func TestChineseSpellings(t *testing.T) {
	tt := named("北京南", "西安", "廣州南", "长沙", "北京", "天津站", "白山", "白山市", "济南", "沙市").
		Build(t, feedtest.SmallPlan+"cities: {北京: [A, E]}")
	assertMeanings(t, tt, map[string]string{
		"北京南站": "A", "北京南火車站": "A", "Beijing Nan": "A", "bei jing nan zhan": "A", "Běijīngnán": "A", "北京 南": "A",
		"Xi'an": "B", "Xi’an": "B", "xi-an": "B", "广州南": "C", "guangzhounan": "C", "長沙": "D", "长沙市": "D",
		"北京": "北京", "北京市": "北京", "北京站": "E", "Beijing Railway Station": "E", "天津": "F", "tianjin": "F",
		"白山": "G", "白山市": "H", "Ji'nan": "I", "Jin'an": "", "沙": "", "站": "",
	})
}

func TestLatinLetters(t *testing.T) {
	tt := named("Białołąka", "Großau", "Mühlfeld", "Østerby", "Münster", "Munster", "Saint-Étienne", "Lubeck").Build(t, feedtest.SmallPlan)
	assertMeanings(t, tt, map[string]string{
		"Bialolaka": "A", "Grossau": "B", "GROẞAU": "B", "Muehlfeld": "C", "Muhlfeld": "C", "Osterby": "D", "Oesterby": "D",
		"münster": "E", "Muenster": "E", "Munster": "E F", "saint etienne": "G", "Lübeck": "H",
	})
	assert.Equal(t, "Białołąka", tt.Search("bialo", 1)[0].Name)
}

func TestPlaceNameReadings(t *testing.T) {
	tt := named("佛山", "六安", "乐清", "莘庄", "乐山", "六盘水", "佛岭").Build(t, feedtest.SmallPlan)
	assertMeanings(t, tt, map[string]string{
		"foshan": "A", "luan": "B", "Lu'an": "B", "yueqing": "C", "xinzhuang": "D", "leshan": "E", "liupanshui": "F",
		"foling": "G", "fushan": "",
	})
}

func TestUmlautInPinyin(t *testing.T) {
	assertMeanings(t, named("吕梁", "太原", "陆良", "昆明").Build(t, feedtest.SmallPlan), map[string]string{
		"Lüliang": "A", "Lǚliáng": "A", "lvliang": "A", "Lyuliang": "A", "luliang": "A C",
	})
	assertMeanings(t, named("大理", "太原", "陆良", "昆明").Build(t, feedtest.SmallPlan), map[string]string{"Lüliang": "", "luliang": "C"})
	assertMeanings(t, named("Lvliang", "Taiyuan", "Luliang", "Kunming").Build(t, feedtest.SmallPlan), map[string]string{"Lüliang": "A"})
}

// homophones has a station whose translation is also the pinyin of a city.
var homophones = named("潮阳", "辽宁朝阳", "北票", "昆明").
	With("translations.txt", "table_name,field_name,language,translation,record_id\nstops,stop_name,zh-Latn,chaoyang,A\n")

const homophonesPlan = feedtest.SmallPlan + "cities: {朝阳: [B, C]}\n"

func TestATextWithTwoMeaningsIsRefused(t *testing.T) {
	assertMeanings(t, homophones.Build(t, homophonesPlan), map[string]string{"chaoyang": "A 朝阳", "Chao Yang": "A 朝阳", "潮陽": "A"})
	outside := homophones.Replacing("stops.txt", "昆明", "朝阳").Build(t, homophonesPlan)
	assertMeanings(t, outside, map[string]string{"朝阳": "D city:朝阳", "朝阳站": "D"})
	withID := homophones.Replacing("stops.txt", "D,昆明", "chaoyang,曲靖,40,110\nD,昆明").Build(t, homophonesPlan)
	assert.Equal(t, []string{"chaoyang"}, meant(t, withID, "chaoyang"), "an id still wins")
}

func TestAStoredPlanKeepsTheMeaningOfItsNames(t *testing.T) {
	planNaming := func(origin string) string {
		return homophonesPlan + "currency: CNY\nfares:\n  - {match: G1, table: [{from: " + origin + ", to: D, prices: {first: 90, second: 50}}]}\n"
	}
	_, err := homophones.TryBuild(planNaming("chaoyang"))
	require.ErrorContains(t, err, "names several places")

	stored := feedtest.Stored(t, homophones.Build(t, planNaming("A")))
	tt, err := timetable.Unmarshal(asFirstStored(t, stored, planNaming("A"), planNaming("chaoyang")))
	require.NoError(t, err)
	for _, tt := range []*timetable.Timetable{tt, feedtest.Reloaded(t, tt)} {
		fare, ok := tt.Fare(&tt.Trips[0], 1, 1, 4)
		assert.True(t, ok)
		assert.EqualValues(t, 5000, fare)
	}
}

// asFirstStored gives a stored timetable another plan, and takes away its record of the rules for names.
func asFirstStored(t *testing.T, stored []byte, oldPlan, newPlan string) []byte {
	reader, err := gzip.NewReader(bytes.NewReader(stored[1:]))
	require.NoError(t, err)
	plain, err := io.ReadAll(reader)
	require.NoError(t, err)
	encode := base64.StdEncoding.EncodeToString
	for old, text := range map[string]string{encode([]byte(oldPlan)): encode([]byte(newPlan)), `,"name_rules":1`: ""} {
		require.Contains(t, string(plain), old)
		plain = bytes.Replace(plain, []byte(old), []byte(text), 1)
	}
	packed := bytes.NewBuffer(stored[:1:1])
	writer := gzip.NewWriter(packed)
	_, err = writer.Write(plain)
	require.NoError(t, errors.Join(err, writer.Close()))
	return packed.Bytes()
}

func TestAPlatformsNameMeansItsStation(t *testing.T) {
	tt := feedtest.SmallFeed.With("stops.txt", `stop_id,stop_name,stop_lat,stop_lon,location_type,parent_station
P,Aton Bridge Station,50,8,1,
P1,Aton Bridge,50,8,0,P
A,Aton Bridge Low Level,50,8,0,P
Q,Beton Hauptbahnhof,51,8,1,
B,Beton Hbf,51,8,0,Q
Q2,Beton Hbf,51,8,0,Q
C,Ceton,52,8,0,
D,Deton,53,8,0,
`).Build(t, feedtest.SmallPlan)
	assertMeanings(t, tt, map[string]string{"Aton Bridge": "P", "aton bridge low-level": "P", "Beton Hbf": "Q"})
	assert.Len(t, feedtest.Rows(t, tt, "Aton Bridge", "Beton Hbf", "2027-01-10"), 1)
	assert.Empty(t, feedtest.Rows(t, tt, "P1", "Q", "2027-01-10"), "a platform's id means that platform")
}

func TestNeighboursOfOneNameAreOneStation(t *testing.T) {
	tt := feedtest.SmallFeed.With("stops.txt", `stop_id,stop_name,stop_lat,stop_lon,parent_station
A,Aton,50.0000,8,
A2,Aton,50.0001,8,
B2,Beton,51.0001,8,
B,Beton,51.0000,8,
C,Ceton,52,8,
C2,Ceton,52.01,8,
P,Deton,53,8,
P1,Deton,53,8,P
D,Deton,53,8.0001,
E,Eton,,,
E2,Eton,,,
`).Build(t, feedtest.SmallPlan)
	assertMeanings(t, tt, map[string]string{"Aton": "A", "Beton": "B2", "Ceton": "C C2", "Deton": "P", "Eton": "E E2"})
	assert.Len(t, tt.Search("Aton", 10), 1)
	for _, pair := range [][2]string{{"Aton", "Beton"}, {"A2", "B2"}, {"Aton", "Deton"}} {
		assert.Len(t, feedtest.Rows(t, tt, pair[0], pair[1], "2027-01-10"), 1, pair)
	}
	assert.Empty(t, feedtest.Rows(t, tt, "stop:A2", "Beton", "2027-01-10"))
	assert.True(t, tt.Interchange(0, 1))
	for _, place := range tt.Places.All() {
		assert.Same(t, place, feedtest.Place(t, tt, place.ID))
	}
}

func TestEveryNameInTheRealFeedsMeansItsStation(t *testing.T) {
	for _, feed := range []string{feedtest.China, "amtrak-2024-02.zip", "bart-2019-08.zip", "sncf-tgv-2025-01.zip", "trirail-2024-11.zip", "sample-feed-1.zip"} {
		tt := feedtest.RealFeed(t, feed)
		assertReaches := func(text string, stations []places.StationIndex) {
			reaches := func(id string) bool { return slices.ContainsFunc(stations, feedtest.Place(t, tt, id).Has) }
			assert.True(t, slices.ContainsFunc(meant(t, tt, text), reaches), "%s: %q of %s means %v", feed, text, tt.Stations[stations[0]].Name, meant(t, tt, text))
		}
		for i, station := range tt.Stations {
			own := []places.StationIndex{places.StationIndex(i)}
			texts := []string{station.Name}
			for _, translation := range station.Translations {
				texts = append(texts, translation.Name)
			}
			for _, text := range texts {
				assertReaches(text, own)
				found := tt.Search(text, 100)
				assert.True(t, slices.ContainsFunc(found, func(m places.Match) bool { return feedtest.Place(t, tt, m.ID).Has(own[0]) }), "%s: a search for %q", feed, text)
				for _, match := range found[:min(len(found), 3)] {
					stations := feedtest.Place(t, tt, match.ID).Stations
					assertReaches(match.Name, stations)
					if match.Pinyin != "" {
						assertReaches(match.Pinyin, stations)
					}
				}
			}
		}
	}
	china := feedtest.RealFeed(t, feedtest.China)
	assertMeanings(t, china, map[string]string{"chaoyang": "CNQ 朝阳", "yanbian": "YBE 延边", "Lüliang": "吕梁", "北京南站": "VNP"})
}

func BenchmarkPlace(b *testing.B) {
	tt := feedtest.RealFeed(b, feedtest.China)
	for _, text := range []string{"VNP", "beijingnan", "BeijingNan", "nowhere at all", "上不存在的地方"} {
		b.Run(text, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = tt.Place(text)
			}
		})
	}
}
