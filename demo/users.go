package demo

import (
	"math"
	"math/rand/v2"
	"time"

	"profiled/column"
)

// user is the traits that a user's tags follow from, so that crowds differ from each other as real ones do.
type user struct {
	*rand.Rand
	now           time.Time
	female, child bool
	age, city     int
	// wealth and activity are about normal, around 0.
	wealth, activity float64
	idleDays         float64
	orders, level    int
}

func newUser(r *rand.Rand, now time.Time) *user {
	u := &user{Rand: r, now: now, female: r.Float64() < 0.53, activity: r.NormFloat64()}
	u.age = min(16+int(17*math.Exp(0.5*r.NormFloat64())), 60+r.IntN(25))
	u.city = u.skewed(len(cities))
	u.child = u.age > 24 && u.chance(0.65-math.Abs(float64(u.age-37))/45)
	u.wealth = 0.8*r.NormFloat64() + 0.6 - float64(u.city)/18 - math.Abs(float64(u.age-40))/40
	u.idleDays = min(math.Exp(2.4-1.5*u.activity+0.5*r.NormFloat64()), 700+300*r.Float64())
	if u.idleDays < 90 {
		u.orders = int(math.Exp(0.7 + 0.8*u.activity + 0.6*r.NormFloat64()))
	}
	u.level = min(max(int(3.5+0.9*u.wealth+0.9*u.activity), 1), 8)
	return u
}

func (u *user) chance(p float64) bool { return u.Float64() < p }

// skewed picks one of n, the first ones more often.
func (u *user) skewed(n int) int { return int(3*math.Pow(float64(n+3)/3, u.Float64())) - 3 }

func (u *user) oneOf(labels ...string) string { return labels[u.skewed(len(labels))] }

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

var cities = [][2]string{
	{"Shanghai", "Shanghai"}, {"Beijing", "Beijing"}, {"Shenzhen", "Guangdong"}, {"Guangzhou", "Guangdong"}, {"Hangzhou", "Zhejiang"},
	{"Chengdu", "Sichuan"}, {"Nanjing", "Jiangsu"}, {"Wuhan", "Hubei"}, {"Suzhou", "Jiangsu"}, {"Chongqing", "Chongqing"},
	{"Tianjin", "Tianjin"}, {"Xi'an", "Shaanxi"}, {"Changsha", "Hunan"}, {"Ningbo", "Zhejiang"}, {"Qingdao", "Shandong"},
	{"Zhengzhou", "Henan"}, {"Foshan", "Guangdong"}, {"Hefei", "Anhui"}, {"Xiamen", "Fujian"}, {"Jinan", "Shandong"},
	{"Kunming", "Yunnan"}, {"Shenyang", "Liaoning"}, {"Dalian", "Liaoning"}, {"Harbin", "Heilongjiang"},
}

var interests = []struct {
	name   string
	chance func(*user) float64
}{
	{"baby", func(u *user) float64 { return either(u.child && u.age < 40, 0.6, 0.02) }},
	{"beauty", func(u *user) float64 { return either(u.female, 0.45, 0.05) }},
	{"books", func(*user) float64 { return 0.17 }},
	{"diy", func(u *user) float64 { return either(u.female, 0.04, 0.18) }},
	{"fridge", func(u *user) float64 { return either(u.age > 28, 0.14, 0.04) }},
	{"gaming", func(u *user) float64 { return either(u.female, 0.4, 1) * either(u.age < 30, 0.5, 0.1) }},
	{"garden", func(u *user) float64 { return float64(u.age) / 400 }},
	{"luxury", func(u *user) float64 { return 0.06 + 0.1*u.wealth }},
	{"pets", func(u *user) float64 { return either(u.child, 0.08, 0.2) }},
	{"phones", func(u *user) float64 { return 0.45 - float64(u.age)/200 }},
	{"sports", func(u *user) float64 { return 0.2 + 0.05*u.wealth }},
	{"tv", func(u *user) float64 { return 0.08 + float64(u.age)/500 }},
}

// tag adds a user's values, if any, to a vector.
type tag struct {
	column.Field
	add func(*user, *column.Vector)
}

// text is a string tag, where "" is missing.
func text(name string, of func(*user) string) tag {
	return tag{column.Field{Name: name, Type: column.Type{Kind: column.String}}, func(u *user, v *column.Vector) {
		if label := of(u); label != "" {
			v.Labels = append(v.Labels, label)
		}
	}}
}

// keyed is a tag of another type, where a negative key is missing.
func keyed(name string, t column.Type, of func(*user) int) tag {
	return tag{column.Field{Name: name, Type: t}, func(u *user, v *column.Vector) {
		if key := of(u); key >= 0 {
			v.Keys = append(v.Keys, int64(key))
		}
	}}
}

func whole(name string, of func(*user) int) tag {
	return keyed(name, column.Type{Kind: column.Int}, of)
}

func flag(name string, of func(*user) bool) tag {
	return keyed(name, column.Type{Kind: column.Bool}, func(u *user) int { return either(of(u), 1, 0) })
}

var tags = []tag{
	text("gender", func(u *user) string { return either(u.chance(0.04), "", either(u.female, "F", "M")) }),
	whole("age", func(u *user) int { return either(u.chance(0.03), -1, u.age) }),
	text("city", func(u *user) string { return cities[u.city][0] }),
	text("province", func(u *user) string { return cities[u.city][1] }),
	text("occupation", func(u *user) string {
		job := u.oneOf("office", "sales", "engineer", "service", "teacher", "self-employed", "medical", "driver")
		return either(u.chance(0.35), "", either(u.age < 23, "student", either(u.age > 60, "retired", job)))
	}),
	flag("has_child", func(u *user) bool { return u.child }),
	whole("member_level", func(u *user) int { return u.level }),
	flag("is_vip", func(u *user) bool { return u.chance(float64(u.level*u.level*u.level) / 600) }),
	flag("opted_out", func(u *user) bool { return u.chance(0.01 + u.idleDays/3000) }),
	text("platform", func(u *user) string {
		return either(u.chance(float64(u.age)/400), "web", either(u.chance(0.35+0.2*u.wealth), "ios", "android"))
	}),
	text("channel", func(u *user) string {
		return either(u.age < 28 && u.chance(0.4), "short video", u.oneOf("search", "app store", "referral", "social", "store visit"))
	}),
	keyed("register_date", column.Type{Kind: column.Date}, func(u *user) int {
		return int(u.now.Unix()/86_400) - 1 - int(u.idleDays) - u.IntN(400*u.level)
	}),
	keyed("last_login", column.Type{Kind: column.Timestamp}, func(u *user) int {
		return (int(u.now.Unix()) - int(u.idleDays*86_400)) * column.Second
	}),
	whole("orders_90d", func(u *user) int { return u.orders }),
	keyed("spend_90d", column.Type{Kind: column.Decimal, Scale: 2}, func(u *user) int {
		return int(100 * float64(u.orders) * math.Exp(4.5+0.45*u.wealth+0.4*u.NormFloat64()))
	}),
	keyed("churn_score", column.Type{Kind: column.Float}, func(u *user) int {
		return int(column.FloatKey(math.Round(1e4/(1+math.Exp(0.8+1.3*u.activity+0.4*u.NormFloat64()))) / 1e4))
	}),
	{column.Field{Name: "interests", Type: column.Type{Kind: column.String, List: true}}, func(u *user, v *column.Vector) {
		for _, interest := range interests {
			if u.chance(interest.chance(u)) {
				v.Labels = append(v.Labels, interest.name)
			}
		}
	}},
}
