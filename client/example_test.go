package client_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/seatgrid/seatgrid/client"
)

func Example() {
	ctx := context.Background()
	c, err := client.New("http://127.0.0.1:8080", client.Options{Key: os.Getenv("SEATGRID_KEY")})
	if err != nil {
		log.Fatal(err)
	}
	for answer, err := range c.Watch(ctx, client.Query{From: "北京", To: "上海"}, client.Freshness{}) {
		if err != nil {
			log.Fatal(err)
		}
		for _, row := range answer.Trains {
			fmt.Println(row.Train, row.Departs.Format("15:04"), row.Remaining)
		}
	}
}
