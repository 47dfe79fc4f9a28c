package places

// placeReadings are readings that are usual in place names but not in running text.
var placeReadings = map[rune]string{'重': "chong", '长': "chang", '厦': "xia", '都': "du", '蚌': "beng", '什': "shi"}

// polyphones are the characters that different place names read differently. Where nothing settles which reading a
// name has, the others are accepted too. The dictionary's other second readings are archaic, and would only mislead.
const polyphones = "佛六乐莘长重厦都蚌什朝藏行曲丽台单番泊堡柏涡浚蔚尉费繁峙铅阿大会调查茄解牟筠荥阆郫犍陂歙泌浒圩埔涌角降卡勒色拉壳塞省吓校崴那称弄区句召卜任龟洞枞漯泺泷沌渑莞蛤汤铺率模仔地的得和系曾贲车露薄落"

// wordReadings are the words of place names in which a character does not have its likeliest reading.
var wordReadings = map[string]string{
	"佛山": "fo shan", "佛坪": "fo ping", "佛冈": "fo gang", "大佛": "da fo", "六安": "lu an", "六合": "lu he",
	"乐清": "yue qing", "乐亭": "lao ting", "莘庄": "xin zhuang", "莘县": "shen xian", "长子": "zhang zi",
	"朝阳": "chao yang", "朝天": "chao tian", "西藏": "xi zang", "闵行": "min hang", "单县": "shan xian",
	"番禺": "pan yu", "泊头": "bo tou", "涡阳": "guo yang", "浚县": "xun xian", "蔚县": "yu xian",
	"尉犁": "yu li", "繁峙": "fan shi", "铅山": "yan shan", "东阿": "dong e", "大城": "dai cheng",
	"中牟": "zhong mu", "牟平": "mu ping", "筠连": "jun lian", "荥阳": "xing yang", "荥经": "ying jing",
	"犍为": "qian wei", "黄陂": "huang pi", "歙县": "she xian", "泌阳": "bi yang", "浒墅": "xu shu",
	"大埔": "da bu", "东涌": "dong chong", "枞阳": "zong yang", "漯河": "luo he", "渑池": "mian chi",
	"东莞": "dong guan", "洪洞": "hong tong", "解州": "hai zhou", "调兵": "diao bing", "吴堡": "wu bu",
	"里堡": "li pu", "沌口": "zhuan kou", "栎阳": "yue yang", "曾口": "zeng kou",
	"曾家": "zeng jia", "湾仔": "wan zai", "会稽": "kuai ji", "龟兹": "qiu ci", "柞水": "zha shui",
}
