package server

import "github.com/tarncatalog/tarn/internal/telemetry"

func newMetrics() *telemetry.Metrics { return telemetry.NewMetrics() }
