package guide

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"
)

// startFeeds stands in for Energy-Charts and Open-Meteo. Their values never change, so that a page can show them.
func startFeeds() *httptest.Server {
	type object = map[string]any
	return httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		var seconds []int64
		var stamps []string
		now := time.Now().UTC().Truncate(time.Hour)
		for hour := -24; hour <= 49; hour++ {
			at := now.Add(time.Duration(hour) * time.Hour)
			seconds, stamps = append(seconds, at.Unix()), append(stamps, at.Format("2006-01-02T15:04"))
		}
		always := func(value float64) []float64 { return slices.Repeat([]float64{value}, len(stamps)) }
		answer, known := map[string]object{
			"/co2eq": {"unix_seconds": seconds, "co2eq": always(380), "co2eq_forecast": always(380)},
			"/v1/forecast": {
				"utc_offset_seconds": 0,
				"hourly_units":       object{"global_tilted_irradiance": "W/m²", "temperature_2m": "°C"},
				"hourly":             object{"time": stamps, "global_tilted_irradiance": always(500), "temperature_2m": always(18)},
			},
		}[request.URL.Path]
		if !known {
			http.NotFound(reply, request)
			return
		}
		_ = json.NewEncoder(reply).Encode(answer)
	}))
}
