package sample

type station struct {
	code, name, pinyin, city string
	lat, lon                 float64
	hub                      bool // every train calls here
}

//nolint:misspell // WHN is a station code
var stations = []station{
	{"VNP", "北京南", "beijingnan", "北京", 39.87, 116.38, true},
	{"BJP", "北京", "beijing", "北京", 39.90, 116.43, true},
	{"BXP", "北京西", "beijingxi", "北京", 39.89, 116.32, true},
	{"LJP", "廊坊", "langfang", "", 39.51, 116.71, false},
	{"TIP", "天津南", "tianjinnan", "天津", 39.06, 117.06, false},
	{"TJP", "天津", "tianjin", "天津", 39.14, 117.21, true},
	{"DIP", "德州东", "dezhoudong", "", 37.41, 116.46, false},
	{"JGK", "济南西", "jinanxi", "济南", 36.67, 116.89, true},
	{"JNK", "济南", "jinan", "济南", 36.67, 116.99, true},
	{"TMK", "泰安", "taian", "", 36.17, 117.03, false},
	{"QAK", "曲阜东", "qufudong", "", 35.56, 117.06, false},
	{"UUH", "徐州东", "xuzhoudong", "徐州", 34.27, 117.30, true},
	{"XCH", "徐州", "xuzhou", "徐州", 34.27, 117.21, true},
	{"BMH", "蚌埠南", "bengbunan", "", 32.92, 117.43, false},
	{"NKH", "南京南", "nanjingnan", "南京", 31.97, 118.80, true},
	{"NJH", "南京", "nanjing", "南京", 32.09, 118.80, true},
	{"WGH", "无锡东", "wuxidong", "", 31.60, 120.46, false},
	{"OHH", "苏州北", "suzhoubei", "苏州", 31.42, 120.64, false},
	{"SZH", "苏州", "suzhou", "苏州", 31.33, 120.61, false},
	{"AOH", "上海虹桥", "shanghaihongqiao", "上海", 31.19, 121.32, true},
	{"SHH", "上海", "shanghai", "上海", 31.25, 121.46, true},
	{"SNH", "上海南", "shanghainan", "上海", 31.15, 121.43, true},
	{"BMP", "保定东", "baodingdong", "", 38.86, 115.60, false},
	{"SJP", "石家庄", "shijiazhuang", "", 38.01, 114.48, true},
	{"HPP", "邯郸东", "handandong", "", 36.62, 114.56, false},
	{"ZAF", "郑州东", "zhengzhoudong", "郑州", 34.76, 113.77, true},
	{"ZZF", "郑州", "zhengzhou", "郑州", 34.75, 113.66, true},
	{"OYN", "信阳东", "xinyangdong", "", 32.14, 114.16, false},
	{"WHN", "武汉", "wuhan", "武汉", 30.61, 114.42, true},
	{"WCN", "武昌", "wuchang", "武汉", 30.53, 114.32, true},
	{"HKN", "汉口", "hankou", "武汉", 30.62, 114.25, true},
	{"YIQ", "岳阳东", "yueyangdong", "", 29.37, 113.20, false},
	{"CWQ", "长沙南", "changshanan", "长沙", 28.15, 113.06, true},
	{"CSQ", "长沙", "changsha", "长沙", 28.19, 113.01, true},
	{"HVQ", "衡阳东", "hengyangdong", "", 26.90, 112.70, false},
	{"IZQ", "广州南", "guangzhounan", "广州", 22.99, 113.27, true},
	{"GZQ", "广州", "guangzhou", "广州", 23.15, 113.26, true},
	{"IOQ", "深圳北", "shenzhenbei", "", 22.61, 114.03, true},
	{"HGH", "杭州东", "hangzhoudong", "", 30.29, 120.21, true},
	{"JBH", "金华", "jinhua", "", 29.11, 119.63, false},
	{"SRG", "上饶", "shangrao", "", 28.49, 118.00, false},
	{"NXG", "南昌西", "nanchangxi", "", 28.62, 115.79, true},
	{"KAQ", "怀化南", "huaihuanan", "", 27.51, 109.99, false},
	{"KQW", "贵阳北", "guiyangbei", "", 26.62, 106.67, true},
	{"KOM", "昆明南", "kunmingnan", "", 24.87, 102.86, true},
	{"ENH", "合肥南", "hefeinan", "", 31.80, 117.29, true},
	{"HAN", "宜昌东", "yichangdong", "", 30.66, 111.37, false},
	{"CUW", "重庆北", "chongqingbei", "重庆", 29.61, 106.55, true},
	{"CXW", "重庆西", "chongqingxi", "重庆", 29.50, 106.44, true},
	{"ICW", "成都东", "chengdudong", "成都", 30.63, 104.14, true},
	{"LLF", "洛阳龙门", "luoyanglongmen", "", 34.59, 112.46, false},
	{"EAY", "西安北", "xianbei", "西安", 34.38, 108.94, true},
	{"XAY", "西安", "xian", "西安", 34.28, 108.96, true},
	{"HOY", "汉中", "hanzhong", "", 33.09, 107.03, false},
	{"LAJ", "兰州西", "lanzhouxi", "", 36.07, 103.75, true},
	{"ZBK", "淄博", "zibo", "", 36.79, 118.06, false},
	{"QDK", "青岛", "qingdao", "", 36.06, 120.31, true},
	{"SBT", "沈阳北", "shenyangbei", "", 41.82, 123.44, true},
	{"CRT", "长春西", "changchunxi", "", 43.88, 125.20, false},
	{"VAB", "哈尔滨西", "haerbinxi", "", 45.71, 126.58, true},
}

// line is a pattern of stops, served in both directions. Odd numbers run in the order given.
type line struct {
	letter      string
	firstNumber int
	trains      int // each way
	first, last int // departures, in minutes after midnight
	stops       string
}

const hour = 60

//nolint:misspell // WHN is a station code
var lines = []line{
	{"G", 1, 24, 6*hour + 30, 18 * hour, "VNP LJP TIP DIP JGK TMK QAK UUH BMH NKH WGH OHH AOH"},
	{"G", 301, 14, 7 * hour, 14 * hour, "BXP BMP SJP HPP ZAF OYN WHN YIQ CWQ HVQ IZQ IOQ"},
	{"G", 651, 10, 6*hour + 45, 15 * hour, "BXP BMP SJP HPP ZAF LLF EAY HOY ICW"},
	{"G", 901, 8, 7 * hour, 17 * hour, "BJP TJP SBT CRT VAB"},
	{"G", 1301, 10, 6*hour + 50, 14 * hour, "AOH HGH JBH SRG NXG CWQ KAQ KQW KOM"},
	{"G", 1901, 8, 7*hour + 10, 14 * hour, "AOH OHH NKH BMH UUH ZAF LLF EAY LAJ"},
	{"G", 2901, 6, 8 * hour, 16 * hour, "ICW CXW KQW IZQ"},
	{"D", 2201, 10, 6*hour + 20, 12 * hour, "AOH SZH NKH ENH HKN HAN CUW ICW"},
	{"D", 6001, 10, 6 * hour, 20 * hour, "JGK JNK ZBK QDK"},
	{"C", 2001, 16, 6 * hour, 22 * hour, "VNP TJP"},
	{"Z", 281, 3, 19 * hour, 21*hour + 30, "BJP TJP JNK XCH NJH SZH SHH"},
	{"Z", 35, 3, 17 * hour, 22 * hour, "BXP SJP ZZF WCN CSQ GZQ"},
	{"Z", 19, 2, 19*hour + 40, 21 * hour, "BXP SJP ZZF XAY"},
	{"K", 511, 2, 10 * hour, 20 * hour, "SNH HGH JBH SRG NXG CSQ GZQ"},
	{"K", 1151, 2, 9 * hour, 23 * hour, "SHH SZH NJH XCH ZZF XAY HOY ICW CUW"},
}

// kilometresPerHour is the speed along straight lines, by a train's letter.
var kilometresPerHour = map[string]float64{"G": 270, "C": 220, "D": 185, "Z": 100, "K": 70}

const planRules = `# The sales plan of the sample network. Its consists and fares are made up.
currency: CNY
consists:
  emu-16:
    - {coaches: [1], class: business, seats: 21, row: "AC F"}
    - {coaches: [2, 3], class: first, seats: 56, row: "AC DF"}
    - {coaches: [4-16], class: second, seats: 85, row: "ABC DF"}
  emu-8:
    - {coaches: [1], class: first, seats: 48, row: "AC DF"}
    - {coaches: [2-8], class: second, seats: 80, row: "ABC DF"}
  night:
    - {coaches: [1-4], class: hard_seat, seats: 118}
    - {coaches: [5], class: soft_sleeper, seats: 36, berths: [lower, upper]}
    - {coaches: [6-12], class: hard_sleeper, seats: 66, berths: [lower, middle, upper]}
trains:
  - {match: "G*", consist: emu-16}
  - {match: "[CD]*", consist: emu-8}
  - {match: "*", consist: night}
fares:
  - match: "[GC]*"
    per_km: {business: 1.55, first: 0.82, second: 0.49}
    round_to: 0.5
    table:
      - {from: VNP, to: AOH, prices: {business: 1748, first: 933, second: 553}}
  - {match: "D*", per_km: {first: 0.55, second: 0.34}, round_to: 0.5}
  - match: "*"
    per_km: {hard_seat: 0.14, hard_sleeper: 0.23, soft_sleeper: 0.37}
    base: {hard_sleeper: 30, soft_sleeper: 45}
    round_to: 0.5
`
